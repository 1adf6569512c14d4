# The manual as a site. `make docs` builds it into build/site.
site_name: jaxgene
site_description: Evolve the bodies and brains of 3D sphere creatures by one-on-one combat.
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [scripts/manual/site_hook.py]
extra_css: [site.css]
not_in_nav: /project-*

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # so that the site needs no network
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey }

markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

nav:
  - Start here: index.md
  - Tutorial: tutorial.md
  - Guides:
      - commands.md
      - studio.md
      - report.md
      - creatures.md
      - variation.md
      - tournament.md
      - hardware.md
      - python.md
      - own-game.md
      - strategies.md
      - learning.md
      - stepping.md
  - Reference:
      - Commands: cli.md
      - settings.md
      - Python: api.md
      - Games:
          - All games: games.md
          - combat.md
          - sumo.md
          - hill.md
          - chase.md
          - walk.md
      - files.md
  - Explanation:
      - model.md
      - physics.md
      - kernel.md
      - speed.md
      - findings.md
  - The project:
      - About: project-readme.md
      - project-contributing.md
      - project-changelog.md
