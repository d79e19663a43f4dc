# Run by `pkg install`.
MKOCTFILE ?= mkoctfile
PAPILLON := $(shell pkg-config --cflags --libs papillon)
ifeq ($(PAPILLON),)
$(error pkg-config cannot find Papillon. Install libpapillon-dev, or install from source and add \
	PREFIX/lib/pkgconfig to PKG_CONFIG_PATH)
endif

# It goes beside PAPI.m, which has its help. The old kind of run path comes before LD_LIBRARY_PATH,
# where another PAPI may be.
../inst/PAPI.mex: $(wildcard *.c)
	$(MKOCTFILE) --mex $^ $(PAPILLON) -Wl,--disable-new-dtags,-z,now -o $@
