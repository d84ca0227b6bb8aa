PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
BUILD_INPUTS := pyproject.toml setup.py $(shell find csrc -type f)
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
# These variables would hold NumPy and the peers to a slower BLAS kernel.
TIMED := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(BIN)/python
export FASTRUST_DATA := $(abspath $(FASTRUST_DATA))

.PHONY: demo test lint sanitize bench sweep limits scale reference accuracy clean

demo: $(VENV)/.package
	$(BIN)/fastrust demo

test: lint
	$(BIN)/python -m pytest -q -n 2 $(ARGS)

lint: $(VENV)/.package $(VENV)/.extra-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# A separate copy, so that the instrumented modules never replace the real ones.
sanitize: $(VENV)/.package $(VENV)/.extra-test
	rm -rf build/sanitize && mkdir -p build/sanitize
	cp -R bench csrc docs examples fastrust tests *.py Makefile pyproject.toml README.md build/sanitize
	rm -f build/sanitize/fastrust/_compute/native/*.so
	$(BIN)/python -m pip install --quiet --upgrade setuptools pybind11
	cd build/sanitize && CXXFLAGS="$(SANITIZERS)" LDFLAGS="$(SANITIZERS)" \
		$(abspath $(BIN))/python setup.py --quiet build_ext --inplace
	cd build/sanitize && CI=true ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$($(CXX) -print-file-name=libasan.so) $$($(CXX) -print-file-name=libstdc++.so)" \
		$(abspath $(BIN))/python -m pytest -q -n 2 -k "not numba" tests $(ARGS)

bench: $(VENV)/.package $(VENV)/.extra-bench
	$(TIMED) -m pytest -q bench/speed --benchmark-columns=min,median,rounds $(ARGS)

sweep limits scale accuracy: $(VENV)/.package $(VENV)/.extra-bench
	$(TIMED) -m bench.$@ $(ARGS)

reference: $(VENV)/.package $(VENV)/.extra-test
	$(BIN)/python -m docs.make_reference > docs/api.md

clean:
	rm -rf $(VENV) build *.egg-info fastrust/_compute/native/*.so

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.package: $(BUILD_INPUTS) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

# Asking pip for ".[extra]" would compile the kernels a second time.
$(VENV)/.extra-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -c 'import tomllib; project = tomllib.load(open("$<", "rb"))["project"]; \
		print(*project["optional-dependencies"]["$*"], sep="\n")' > $@.txt
	$(BIN)/python -m pip install --quiet --requirement $@.txt
	touch $@
