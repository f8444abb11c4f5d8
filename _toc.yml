format: jb-book
root: book/index
parts:
  - caption: Which to use
    chapters:
      - file: book/chapters/head_to_head
      - file: book/chapters/your_gauges
  - caption: The papers
    chapters:
      - file: book/chapters/pi_dlgnr
      - file: book/chapters/pi_dlgnr_controls
      - file: book/chapters/dynastg_former
      - file: book/chapters/pgrgrn
      - file: book/chapters/prsobg
  - caption: The study
    chapters:
      - file: book/method
      - file: book/data
      - file: book/downloads
      - file: book/references
  - caption: Guide
    chapters:
      - file: book/guide/running
      - file: book/guide/original
      - file: book/guide/clusters
      - file: book/guide/editing
      - file: book/guide/gauges
      - file: book/guide/files
      - file: book/guide/extending
      - file: book/guide/library
      - file: book/guide/meshes
      - file: book/guide/store
      - file: book/guide/speed
      - file: book/guide/api
