// Stands in for libcuda on a node whose GPU has too old a driver.
int cuDriverGetVersion(int *version) {
  *version = 11040;
  return 0;
}

int cuInit(unsigned flags) {
  (void)flags;
  return 0;
}
