title: Do river graphs help?
author: the contributors
copyright: "2027"
only_build_toc_files: true

execute:
  execute_notebooks: "off"  # papermill has executed the chapters already

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

sphinx:
  config:
    extensions:  # in place of Jupyter Book's own list, whose Thebe script fails on every page
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_design
      - sphinx_external_toc
      - sphinx_togglebutton
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_title: Do river graphs help?
    myst_heading_anchors: 3
    smartquotes_action: qe  # an option such as --model keeps both its hyphens
    default_role: literal  # docstrings put names in single backticks
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    toc_object_entries: false
    nitpick_ignore_regex: [["py:.*", ".*"]]  # other libraries' types have no page here
    html_theme_options:
      navbar_persistent: []  # else search appears twice and the phone menu does not open
      home_page_in_toc: true
      use_fullscreen_button: false
