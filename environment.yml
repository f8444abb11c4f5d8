# conda env create -f environment.yml, from the root of a checkout
name: river-graphs
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.13
  - pytorch>=2.11
  - pytorch_geometric>=2.6
  - cartopy>=0.24
  - h5netcdf>=1.6
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4.2
  - jupytext>=1.16
  - matplotlib-base>=3.10
  - pandas>=2.2
  - papermill>=2.6
  - pytest>=8
  - scikit-learn>=1.5
  - xarray>=2025.8
  - pip
  - pip:
      - --editable .[dev]
