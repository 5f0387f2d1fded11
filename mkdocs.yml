site_name: decurve
site_description: How information flows through a graph or a neural network, by exact Ricci curvature
site_dir: build/site
use_directory_urls: false # so that the site also works when it is opened from a disk
strict: true
exclude_docs: site/
hooks: [docs/site/hooks.py]
validation:
  omitted_files: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: white }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: black }

markdown_extensions:
  - admonition
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_section_style: list
            docstring_options: { warn_missing_types: false, returns_multiple_items: false }
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_source: false
            show_bases: false

nav:
  - Introduction: index.md
  - Tutorials:
      - You have a network: tutorials/network.md
      - You have a cohort: tutorials/cohort.md
      - You have a model: tutorials/model.md
      - You train on graphs: tutorials/training.md
      - Your network fails: tutorials/failing.md
  - Networks:
      - Curvature: networks/curvature.md
      - Files and objects: networks/files.md
      - Bottlenecks and communities: networks/bottlenecks.md
      - Comparing cohorts: networks/compare.md
      - Is a bottleneck surprising?: networks/surprise.md
      - Studies of many graphs: networks/studies.md
      - Coming from GraphRicciCurvature: networks/graphriccicurvature.md
  - Attention:
      - Your own model: attention/capture.md
      - Language and vision models: attention/language.md
      - The decurve flow: attention/flow.md
      - The report: attention/report.md
  - Graph learning:
      - Models: learning/models.md
      - New parts: learning/extending.md
      - Expressivity: learning/expressivity.md
      - Data: learning/data.md
      - Training: learning/training.md
      - Diagnosis: learning/diagnosis.md
      - Devices and clusters: learning/cluster.md
  - Results:
      - Experiments: results/experiments.md
      - Benchmarks: results/benchmarks.md
  - API:
      - decurve: api/decurve.md
      - Graphs and geometry: api/geometry.md
      - Studies: api/studies.md
      - Traces and reports: api/flow.md
      - Networks: api/nn.md
      - Data and training: api/training.md
  - Architecture: architecture.md
