BUILD ?= build
DUCKDB_ROOT ?= $(HOME)/.cache/osmia/duckdb-2.0.0
CONFIGURE = cmake -S . -G Ninja -DDUCKDB_ROOT=$(DUCKDB_ROOT) \
	$(if $(shell command -v ccache),-DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache)
C_FILES = $(shell git ls-files --cached --others --exclude-standard '*.c' '*.cc' '*.h')

.PHONY: all format

all: $(BUILD)/build.ninja
	ninja -C $(BUILD)

$(BUILD)/build.ninja:
	$(CONFIGURE) -B $(BUILD)

$(BUILD)/sanitize/build.ninja:
	$(CONFIGURE) -B $(BUILD)/sanitize -DOSMIA_SANITIZE=ON

format:
	@clang-format-19 -i $(wildcard $(C_FILES))
