site_name: streamfeat
site_dir: build/site
strict: true
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  links:
    not_found: info # pages also link to examples/ and the README; tests/test_manual.py checks every link
plugins:
  - search
  - mkdocstrings:
      custom_templates: docs/templates
      handlers:
        python:
          options:
            # The text options are written into signatures and docstrings when a class is made.
            force_inspection: true
            docstring_style: numpy
            docstring_options: { warn_missing_types: false }
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false
