# Deploy with `shub deploy PROJECT_ID`; see docs/deployment.md.
# The stack supplies Python. requirements.txt replaces its Scrapy with the version that this project needs.
# It is dated, so that its packages stay as tests/deployment/stack.toml describes them.
stack: scrapy:2.18-20261026
requirements:
  file: requirements.txt
