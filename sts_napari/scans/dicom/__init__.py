"""DICOM files to scans. Import it late: pydicom takes a tenth of a second to load."""

import warnings

from pydicom import config

# Devices break the standard's rules on values all the time, and the complaints quote the values.
config.settings.reading_validation_mode = config.IGNORE
warnings.filterwarnings("ignore", module="pydicom")
