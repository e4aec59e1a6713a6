class SYCLEndToEndTest:
    raise SystemExit("e2elit's own SYCL format takes the place of this file")
