title: Do river graphs help?
author: the contributors
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: "off"  # papermill has executed the chapters already

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

sphinx:
  extra_extensions: [sphinx-mathjax-offline]
  config:
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_title: Do river graphs help?
    myst_heading_anchors: 3
    html_theme_options:
      navbar_persistent: []  # else search appears twice and the phone menu does not open
      home_page_in_toc: true
      use_fullscreen_button: false
