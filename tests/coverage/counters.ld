/* Gathers gcov's counters on pages of their own, for counters.c. */
SECTIONS
{
  .counters ALIGN(65536) (NOLOAD) : {
    HIDDEN(counters_start = .);
    *(.bss.__gcov0.*)
    . = ALIGN(65536);
    HIDDEN(counters_end = .);
  }
  HIDDEN(build_id = ADDR(.note.gnu.build-id) + 16);
}
INSERT AFTER .bss;
