# The manual as a site, for Zensical. `make docs` builds it into build/site.
site_name: jaxgene
site_description: Evolve the bodies and brains of 3D sphere creatures by one-on-one combat.
docs_dir: build/manual
site_dir: build/site
use_directory_urls: false
extra_css: [site.css]

theme:
  variant: classic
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
      - study.md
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
          - boxing.md
          - football.md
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
