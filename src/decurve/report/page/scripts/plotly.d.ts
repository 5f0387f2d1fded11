// What the page uses of Plotly, which it loads as a plain script. This file is for the type check.

declare const Plotly: {
  react(body: Element, data: object[], layout: object, config: object): Promise<void>;
  purge(body: Element): void;
  toImage(body: Element, options: object): Promise<string>;
};
