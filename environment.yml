name: rcwidgets
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - beautifulsoup4>=4.12
  - click>=8.2
  - cloudpickle>=3.0
  - ipykernel>=6.29,!=7.0.0,!=7.0.1
  - ipywidgets>=8.1
  - joblib>=1.4
  - jupyterlab>=4.2
  - latex2mathml>=3.77
  - lazy-loader>=0.4
  - lightgbm>=4.5
  - matplotlib-base>=3.10
  - mistune>=3.0
  - nbconvert-core>=7.16
  - numba>=0.61
  - numpy>=2.0
  - pandas>=3.0
  - papermill>=2.6
  - pydantic>=2.9
  - python-calamine>=0.6
  - pyyaml>=6.0
  - scikit-learn>=1.7
  - scipy>=1.14
  - threadpoolctl>=3.5
  - tqdm>=4.66
  - voila>=0.5.8
  - pip
  # This clone, with what its tests and its extras need.
  - pip:
      - -e .[test]
