# Builds the suite once, runs it in shards on each kind of GPU, merges each kind's results, and
# groups the failures of all kinds by cause.
# Save it as .github/workflows/e2e.yml, and change the suite's path, the runners' labels, the selectors
# and GPU_AOT_TARGET.
# Every runner has e2elit on PATH. The builder also has the SYCL compiler, and the GPU runners have sycl-ls.
# Keep each `exec`: on a cancel GitHub signals only the step's shell, which does not pass the signal on.
name: End-to-end tests

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

env:
  SUITE: test-e2e
  # The architectures of all the GPU runners. The builder has none of those GPUs, so it has to be told.
  GPU_AOT_TARGET: intel_gpu_bmg_g21,intel_gpu_pvc

jobs:
  build:
    runs-on: [self-hosted, linux]
    outputs:
      archive: ${{ steps.upload.outputs.artifact-id }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/cache/restore@v6
        with:
          path: compile-cache
          key: e2elit-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: e2elit-
      - name: Build the tests
        id: build
        run: >-
          exec e2elit -sv "$SUITE" --exec-root build-e2e --cache-dir compile-cache
          --param test-mode=build-only --param sycl_build_targets=spir --archive-out tests.tar.zst
          --param "gpu_aot_target=$GPU_AOT_TARGET" -o report.json
      # One test that does not compile should cost neither the cache nor the other tests' runs.
      # If the build was skipped, the workspace may still hold an earlier run's files.
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        with:
          path: compile-cache
          key: e2elit-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        id: upload
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        with:
          name: tests
          path: tests.tar.zst
          compression-level: 0
          if-no-files-found: error
          overwrite: true
          retention-days: 3
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() && steps.build.outcome != 'skipped' }}
        with:
          name: report-build
          path: report.json
          overwrite: true

  run:
    name: run (${{ matrix.kind }}, shard ${{ matrix.shard }})
    needs: build
    if: ${{ !cancelled() && needs.build.outputs.archive != '' }}
    strategy:
      fail-fast: false
      matrix:
        kind: [bmg, pvc]
        shard: [1, 2, 3, 4]
        include:
          - kind: bmg
            devices: level_zero:arch-intel_gpu_bmg_g21
          - kind: pvc
            devices: level_zero:arch-intel_gpu_pvc
    runs-on: [self-hosted, linux, "${{ matrix.kind }}"]
    env:
      DEVICES: ${{ matrix.devices }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: tests
      - name: Run one shard
        id: shard
        run: >-
          exec e2elit -sv "$SUITE" --exec-root build-e2e
          --param test-mode=run-only --archive tests.tar.zst --param "sycl_devices=$DEVICES"
          --num-shards 4 --run-shard "$SHARD" --timeout 600 --strict -o "shard-$SHARD.json"
      # A cancelled run also writes its report.
      - uses: actions/upload-artifact@v7
        if: ${{ always() && steps.shard.outcome != 'skipped' }}
        with:
          name: shard-${{ matrix.kind }}-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          overwrite: true

  merge:
    needs: run
    if: ${{ !cancelled() }}
    strategy:
      fail-fast: false
      matrix:
        kind: [bmg, pvc]
    runs-on: [self-hosted, linux]
    steps:
      # It also clears the workspace, where an earlier run's report could stand in for a missing shard.
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-${{ matrix.kind }}-*
          merge-multiple: true
      - name: Merge the shards
        id: merge
        run: exec e2elit merge -o report.json --html report.html shard-*.json
      - uses: actions/upload-artifact@v7
        if: ${{ always() && steps.merge.outcome != 'skipped' }}
        with:
          name: report-${{ matrix.kind }}
          path: |
            report.json
            report.html
          overwrite: true

  # To see what is new and what is flaky, also give it the reports of earlier runs.
  triage:
    needs: merge
    if: ${{ !cancelled() }}
    runs-on: [self-hosted, linux]
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: report-*
      - name: Find the causes
        id: triage
        run: exec e2elit triage --html fleet.html report-build/report.json bmg=report-bmg/report.json pvc=report-pvc/report.json
      - uses: actions/upload-artifact@v7
        if: ${{ always() && steps.triage.outcome != 'skipped' }}
        with:
          name: fleet
          path: fleet.html
          overwrite: true
