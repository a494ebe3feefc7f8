name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
      - run: .ci/run

  # Starting the workflow by hand accepts the licences of IBM's container and client.
  db2:
    if: github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-24.04
    timeout-minutes: 300
    env:
      # The server is thrown away with the runner, and listens on loopback only.
      DBSL_TEST_DB2_DSN: HOSTNAME=127.0.0.1;PORT=50000;DATABASE=testdb;UID=db2inst1;PWD=secret
    defaults:
      run:
        shell: bash
    steps:
      - name: Start Db2
        run: |
          docker run -d --name db2 --privileged -p 127.0.0.1:50000:50000 \
            -e LICENSE=accept -e DB2INST1_PASSWORD=secret -e DBNAME=testdb icr.io/db2_community/db2
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          # Go's cache would not notice that IBM's headers have replaced the stand-in's.
          cache: false
      - run: .ci/install
      - name: Install IBM's client
        run: |
          curl -fsSL https://public.dhe.ibm.com/ibmdl/export/pub/software/data/db2/drivers/odbc_cli/linuxx64_odbc_cli.tar.gz |
            tar -xz -C "$RUNNER_TEMP"
          client=$RUNNER_TEMP/clidriver
          {
            echo "IBM_DB_HOME=$client"
            echo "CGO_CFLAGS=-I$client/include"
            echo "CGO_LDFLAGS=-L$client/lib"
            echo "LD_LIBRARY_PATH=$client/lib"
          } >>"$GITHUB_ENV"
      - name: Wait for Db2
        id: ready
        timeout-minutes: 20
        run: until [[ $(docker logs db2 2>&1) == *"Setup has completed"* ]]; do sleep 10; done
      - name: dbsl check
        run: go run -tags db2 ./cmd/dbsl check --db "$DBSL_TEST_DB2_DSN"
      - name: The suite
        # It has more to tell even if the check has failed.
        if: ${{ !cancelled() && steps.ready.outcome == 'success' }}
        env:
          DBSL_TEST_DEEP: "1"
        run: go test -tags db2 -timeout 4h ./integration/contract/... ./integration/db2 -run '/^db2$'
      - name: Db2's log
        if: failure()
        run: docker logs db2
