"""Storage on other machines: S3, Google Cloud Storage and FTP."""
