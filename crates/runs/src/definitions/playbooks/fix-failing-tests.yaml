description: Runs the tests, has an agent fix what fails, and runs them again
args:
  agent: { default: claude, help: The agent that fixes }
  command:
    default: ""
    help: The test command, split at spaces. By default it is cargo's, npm's, go's, pytest or make's.
permissions: edits
steps:
  - name: tests
    run:
      - sh
      - -c
      - |
        set -f
        if [ -n "$1" ]; then exec $1
        elif [ -f Cargo.toml ]; then exec cargo test
        elif [ -f package.json ]; then exec npm test
        elif [ -f go.mod ]; then exec go test ./...
        elif [ -f pyproject.toml ] || [ -f pytest.ini ] || [ -f setup.py ]; then exec pytest
        elif [ -f Makefile ]; then exec make test
        else echo "No test command is known for this folder. Give one as the argument command."; exit 127
        fi
      - tests
      - "{command}"
    on_failure:
      agent: "{agent}"
      retries: 3
      prompt: |
        Find why these tests fail, and fix the cause. Do not delete, skip or weaken a test to make it pass. If a
        test is itself wrong, correct it and say why. Change nothing else. The tests run again when you stop.
