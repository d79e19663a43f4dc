all: program benchmark crashing-program

crashing-program: CPPFLAGS = -DCRASH
program benchmark crashing-program: program.c
	$(CC) -O1 -g $(CPPFLAGS) $< $$(pkg-config --cflags --libs papillon) -o $@
