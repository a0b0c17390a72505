"""Labels in other tools' formats, in and out."""
