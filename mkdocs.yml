site_name: simrl
theme: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            show_root_heading: true
            show_source: false
            merge_init_into_class: true
            docstring_options: {warnings: false}
validation: {anchors: warn, omitted_files: warn}
nav:
  - Start: index.md
  - Using it:
      - Commands: commands.md
      - Configuration: configuration.md
      - Runs and resuming: runs.md
      - Grids, sweeps and clusters: clusters.md
      - Reports: reports.md
      - The benchmark: benchmark.md
      - Atari, the maze and your own environment: environments.md
  - Methods:
      - Overview: methods.md
      - methods/sim.md
      - methods/sim-plus.md
      - methods/db.md
      - methods/sac.md
      - methods/curl.md
      - methods/pad.md
      - methods/soda.md
      - methods/svea.md
      - methods/sada.md
      - methods/simgrl.md
      - methods/ppo.md
      - methods/icm.md
      - methods/disagreement.md
      - methods/rnd.md
      - methods/cb.md
  - Measurements:
      - Generalization: generalization.md
      - Other results: measurements.md
      - Speed: speed.md
  - Code:
      - Extending and reusing: extending.md
      - API reference: api.md
      - Architecture: architecture.md
