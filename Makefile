PYTHON ?= python3
BIN := .venv/bin
REPORT := pipeline/describe_batch/outputs/report
PINNED := --quiet --disable-pip-version-check --constraint constraints.txt

export ORT_DISABLE_TELEMETRY := 1

.DEFAULT_GOAL := help
.PHONY: help install demo nightly index test check check-report test-formats test-chaos test-histories test-languages test-office test-examples \
	test-cluster test-real test-vendors test-live material weights refine ship score real gate stages \
	bench bench-growth bench-scale bench-retrieval bench-ray \
	bench-night bench-cost bench-replay bench-secrets bench-search bench-report bench-documents

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' Makefile

install: .venv/.has-heic .venv/.has-svg .venv/.has-mcp ## Install into .venv, with the light extras

demo: .venv/.installed ## Turn sample_data/ into demo-output/
	$(BIN)/describe-batch sample_data/manifest.csv -o demo-output
	$(BIN)/describe-batch report -o demo-output

IMAGES ?= sample_data/screens
OUTPUT ?= descriptions
nightly: .venv/.installed ## The nightly job: make nightly IMAGES=DIR OUTPUT=DIR FLAGS='--backend ...'
	$(BIN)/describe-batch "$(IMAGES)" -o "$(OUTPUT)" --max-failures 1% --max-cost 20 \
		--deadline 50m $(FLAGS) || \
		{ test $$? -eq 3 && grep -qE '"stopped": *"(batch|budget|deadline)"' "$(OUTPUT)/run.json"; }

index: .venv/.has-examples ## Bring the Chroma collection in index/ up to date with OUTPUT
	$(BIN)/python docs/indexer.py "$(OUTPUT)" index

# Many tests start a process, which would compile the source anew where bytecode is not written.
test: .venv/.has-test ## Run the main test suite
	$(BIN)/python -m compileall -q pipeline
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 -m 'not chaos and not formats'

test-formats: .venv/.has-test ## Test each document format and site generator
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 -m formats

test-chaos: .venv/.has-test ## Take runs through many kills and random histories
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 -m chaos

check: .venv/.has-lint .venv/.has-test ## Lint, check types and check the layers
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

check-report: ## Lint the report's scripts, joined as its page joins them, and its style; needs npm
	mkdir -p .tools/report
	cd $(REPORT) && cat basics.js matching.js corrections.js corrector.js viewer.js list.js \
		> "$(CURDIR)/.tools/report/report.js"
	cp $(REPORT)/report.css .tools/report
	cd .tools/report && npx --yes @biomejs/biome@2.2.4 lint --error-on-warnings .

test-histories: .venv/.has-test ## Run many more histories, and the kills with every vendor's batches
	HISTORIES=300x60 $(BIN)/pytest tests/test_any_history.py tests/test_batches.py

test-languages: .venv/.has-test ## Test --ocr-languages; needs Tesseract and its models
	$(BIN)/pytest --numprocesses logical --maxprocesses 4 tests/languages

test-office: .venv/.has-test ## Test old Office files and metafiles; needs LibreOffice
	$(BIN)/pytest tests/office

test-examples: .venv/.has-test .venv/.has-examples ## Test the indexer, and the report in Chromium
	$(BIN)/pytest tests/examples

test-cluster: .venv/.has-test .venv/.has-ray .venv/.has-s3-server ## Test on two Ray nodes and an S3 server
	PATH="$(CURDIR)/.tools/s3/bin:$$PATH" $(BIN)/pytest tests/cluster

test-real: .venv/.has-test real ## Hold the reader's accuracy on real screenshots; needs GitHub
	$(BIN)/pytest tests/real

test-vendors: .tools/vendors/bin/ogx ## Test batches with OGX, and requests with the vendors' SDKs
	.tools/vendors/bin/pytest tests/vendors

test-live: .venv-live/.installed .tools/llama.cpp .tools/ollama ## Test captions, llama.cpp and Ollama with a real model
	PATH="$(CURDIR)/.tools/llama.cpp/bin:$(CURDIR)/.tools/ollama/bin:$$PATH" .venv-live/bin/pytest tests/live

TRAIN := OMP_NUM_THREADS=1 MALLOC_MMAP_THRESHOLD_=1000000000 MALLOC_TRIM_THRESHOLD_=4000000000 \
	.venv-train/bin/python -m training
material: training/material/index.json ## Render the training material; run again, it goes on
	$(TRAIN).render
	$(TRAIN).dataset
	$(TRAIN).real.manuals
	$(TRAIN).real.titles
	$(TRAIN).real.rings
	$(TRAIN).mine
	$(TRAIN).diagrams

weights: material ## Train the reader's own models into training/checkpoint; run again, it goes on
	$(TRAIN).models.detector
	$(TRAIN).models.controls
	$(TRAIN).models.recogniser
	$(TRAIN).models.links
	$(TRAIN).models.tracer
	$(TRAIN).models.titles
	$(TRAIN).models.rings
	$(TRAIN).real.diagrams --tracer training/checkpoint/tracer.onnx
	$(TRAIN).models.arrows

MODELS ?= controls
STEPS ?= 9000
refine: material ## Train the shipped models further, on today's material (MODELS='detector controls')
	for model in $(MODELS); do $(TRAIN).models.$$model --from-shipped --steps $(STEPS) || exit; done

ship: material ## Ship the trained models that are better
	$(TRAIN).ship
	$(TRAIN).words
	$(TRAIN).real.terms

score: material ## Score the reader's stages alone (STAGES='detection recognition layout arrows rings titling')
	$(TRAIN).evaluate $(STAGES)

real: .venv/.installed ## Fetch the labelled real screenshots into training/material/real
	$(BIN)/python -m training.real

gate: material ## Copy a few rendered screens of the test split into tests/data/rendered
	$(TRAIN).gate

stages: .venv/.installed ## Draw what each stage saw in IMAGE, into stages/
	$(BIN)/python -m describe_batch.reader.debug "$(IMAGE)" stages

BENCH := PYTHONPATH=tests $(BIN)/python tests/benchmarks
CORPUS ?= tests/benchmarks/corpus/held-out
ROUNDS ?= 1
bench: .venv/.has-bench ## OCR beside its peers (CORPUS=DIR ROUNDS=N BESIDE=COMMAND), then the request rate
	$(BENCH)/ocr.py "$(CORPUS)" $(ROUNDS) $(BESIDE)
	$(BENCH)/request_rate.py "$(CORPUS)"

bench-night: .venv/.installed ## A night with ten new images, and its start-up (CORPUS=DIR)
	$(BENCH)/night.py "$(CORPUS)"

bench-cost: .venv/.installed ## What is routed, and what 200,000 images would cost (CORPUS=DIR)
	$(BENCH)/cost.py "$(CORPUS)"

STEP ?= score
bench-replay: .venv/.installed ## A model's replies, replayed (STEP=record|score CORPUS=DIR REPLIES=DIR)
	$(BENCH)/replay.py $(STEP) "$(CORPUS)" "$(REPLIES)"

bench-secrets: .venv/.installed training/material/index.json ## Secrets caught, and false warnings
	$(BENCH)/secrets_caught.py training/material/fonts "$(CORPUS)"

bench-search: .venv/.installed ## Ranked search among 200,000 texts, beside the command's start-up
	$(BENCH)/search.py

bench-report: .venv/.has-examples ## The report of 200,000 rows, in Chromium
	$(BENCH)/report.py 200000

bench-documents: .venv/.installed ## Finding pictures in documents, beside the peers that are installed
	$(BENCH)/documents.py

bench-growth: .venv/.installed ## CPU time as the cells, lines and pages of one image grow
	$(BENCH)/growth.py

SIZES ?= 20000 200000
bench-scale: .venv/.installed ## Time and memory as inputs grow (SIZES='20000 200000')
	$(BENCH)/scale.py $(SIZES)

bench-retrieval: .venv/.has-examples ## Questions that only two sites' pictures answer (SITES=DIR BESIDE=COMMAND)
	$(BENCH)/retrieval.py "$(SITES)" $(BESIDE)

bench-ray: .venv/.has-ray ## The Ray runner beside the local one
	$(BENCH)/ray_overhead.py

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install $(PINNED) --editable .
	$(BIN)/python -m compileall -q pipeline
	@touch $@

.venv/.has-%: .venv/.installed
	$(BIN)/pip install $(PINNED) --editable '.[$*]'
	@touch $@

CONDA := micromamba create --quiet --yes --channel conda-forge --override-channels --prefix
.venv/.has-s3-server: .venv/.installed
	$(CONDA) "$(CURDIR)/.tools/s3" seaweedfs || $(BIN)/pip install $(PINNED) 'moto[server]'
	@touch $@

# OGX needs Python 3.12, and Google's SDK other versions than ours.
.tools/vendors/bin/ogx:
	$(CONDA) "$(CURDIR)/.tools/vendors" python=3.12 pip
	$(@D)/pip install --quiet --editable . pytest ogx==1.5.0 \
		anthropic==2.25.0 google-genai==3.12.0 openai==3.76.1

# The caption extra changes what the local backend does, so it gets an environment of its own.
.venv-live/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-live
	.venv-live/bin/pip install $(PINNED) --editable '.[caption]' pytest scikit-image sentencepiece
	@touch $@

.venv-train/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv-train
	.venv-train/bin/pip install $(PINNED) --editable '.[train]'
	@touch $@

training/material/index.json: | .venv-train/.installed
	$(TRAIN).gather

# In one environment, Ollama would load llama.cpp's build of a library that they both ship.
.tools/llama.cpp .tools/ollama:
	$(CONDA) "$(CURDIR)/$@" '$(@F)=*=cpu*'
