name: sts-napari
display_name: STS tooth labelling
categories: ["Annotation", "Segmentation"]
contributions:
  commands:
    - id: sts-napari.panel
      title: Label teeth
      python_name: sts_napari.gui.panel:Panel
    - id: sts-napari.read
      title: Open a dental scan, a folder of scans or a project
      python_name: sts_napari.gui.plugin:get_reader
    - id: sts-napari.write
      title: Save a tooth mask on its scan's grid
      python_name: sts_napari.gui.plugin:write_labels
    - id: sts-napari.sample_panoramic
      title: Simulated panoramic
      python_name: sts_napari.gui.plugin:sample_panoramic
    - id: sts-napari.sample_cbct
      title: Simulated CBCT
      python_name: sts_napari.gui.plugin:sample_cbct
  widgets:
    - command: sts-napari.panel
      display_name: Label teeth
  readers:
    - command: sts-napari.read
      accepts_directories: true
      filename_patterns:
        ["*.png", "*.jpg", "*.jpeg", "*.tif", "*.tiff", "*.bmp", "*.nii", "*.nii.gz", "*.nrrd",
         "*.nhdr", "*.mha", "*.mhd", "*.dcm", "*.dicom", "*.zip", "*.sqlite"]
  writers:
    - command: sts-napari.write
      display_name: Tooth mask
      layer_types: ["labels"]
      filename_extensions: [".png", ".nii.gz"]
  sample_data:
    - command: sts-napari.sample_panoramic
      key: panoramic
      display_name: Simulated panoramic
    - command: sts-napari.sample_cbct
      key: cbct
      display_name: Simulated CBCT
