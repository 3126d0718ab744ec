# A thin front for the CMake presets. PRESET is release, address or thread.
PRESET ?= release
BUILD := $(if $(filter release,$(PRESET)),build,build/$(PRESET))

.PHONY: all configure packages plugins vapoursynth test-programs test demo install deb wheel generate lint fuzz clean

all: configure
	cmake --build $(BUILD) --target headrace

configure:
	scripts/install-packages build $(if $(filter release,$(PRESET)),,clang)
	cmake --preset $(PRESET) --log-level=NOTICE $(CMAKE_FLAGS)

packages:
	scripts/install-packages build test package bindings

vapoursynth:
	scripts/fetch-vapoursynth $(BUILD)

plugins: vapoursynth configure
	cmake --build $(BUILD) --target headrace_vapoursynth

test-programs: override CMAKE_FLAGS += -DHEADRACE_TESTS=ON
test-programs: packages $(if $(filter release,$(PRESET)),vapoursynth) configure
	cmake --build $(BUILD)

test: test-programs
	scripts/install-packages browser screen
	ctest --test-dir $(BUILD) --output-on-failure --parallel 3

demo: packages all
	scripts/demo $(BUILD)/bin/headrace $(BUILD)/demo

PREFIX ?= /usr/local
install: configure
	cmake --build $(BUILD) --target installables
	cmake --install $(BUILD) --prefix $(PREFIX)

deb: configure
	scripts/install-packages package
	cd $(BUILD) && cpack -B dist

wheel: vapoursynth configure
	scripts/make-wheel $(BUILD) $(BUILD)/dist

# After a change to a filter's options.
generate: all
	scripts/generate.py $(BUILD)/bin/headrace

lint:
	scripts/lint

FUZZ_SECONDS ?= 60
fuzz:
	scripts/install-packages build clang
	cmake --preset fuzz --log-level=NOTICE
	cmake --build build/fuzz
	tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ_TARGETS)

clean:
	rm -rf build
