site_name: simrl
theme: readthedocs
nav:
  - Start: index.md
  - Commands and run folders: commands.md
  - Configuration: configuration.md
  - Methods: methods.md
  - The benchmark: benchmark.md
  - Your own environment: environments.md
  - Extending and reusing: extending.md
  - Measurements: measurements.md
  - Architecture: architecture.md
