# conda env create -f environment.yml, from the root of a checkout
name: river-graphs
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pytorch>=2.11,<2.16
  - pytorch_geometric
  - cartopy
  - h5netcdf
  - jupyter-book>=1.0.4,<2
  - jupyterlab
  - jupytext
  - matplotlib-base
  - pandas
  - papermill
  - pytest
  - scikit-learn
  - xarray
  - pip
  - pip:
      - --editable .[dev]
