# conda env create -f environment.yml, from the root of a checkout
name: river-graphs
channels:
  - conda-forge
dependencies:
  - python=3.14
  - pip
  - pip:  # the same versions as under make; conda-forge's lag behind them
      - --constraint constraints.txt
      - --editable .[dev,lab]
