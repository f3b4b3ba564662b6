site_name: bayes_mnar
site_description: Bayesian classification when what was not reported is evidence
use_directory_urls: false  # so that site/index.html can be opened as a file

theme:
  name: material
  font: false  # the reader's own fonts: nothing is fetched
  features: [navigation.sections, content.code.copy]
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: white
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: black

hooks: [docs/hooks.py]
exclude_docs: |
  /hooks.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_section_style: list
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - index.md
  - getting-started.md
  - which-model.md
  - Data:
      - data.md
      - mentions.md
      - dask.md
  - Results:
      - report.md
  - Reference:
      - cli.md
      - scikit-learn.md
      - api.md
