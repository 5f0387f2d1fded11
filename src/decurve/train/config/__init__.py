"""The settings of a run: what they are, and where their values come from.

`schema` lists the keys. A key has the value from the first of these that gives it one: the user's
flags, files and recipes (`layering`); what an earlier release took for granted when it began the
run (`migration`); the model of the run that this one starts from (`train.warm_start`); and the data
or the preset (`defaults`).
"""
