// Routing between ranks, by each transport. It is started with several ranks, and each can draw what any other sends.
#include "src/exchange/route.h"
#include "tests/unit/harness.h"

static ep_comm comm;

// Rank 1 sends nothing, and rank 0 gets half of all.
static uint64_t count_of(int rank, uint64_t size) {
  return rank == 1 ? 0 : size + (uint64_t)rank;
}
static uint64_t value_of(int rank, uint64_t i) {
  return ep_hash_word(i, (uint64_t)rank);
}
static uint64_t owner_of(uint64_t value) {
  return value % 2 ? 0 : value / 2 % (uint64_t)comm.size;
}

static void check_route(uint64_t size) {
  const uint64_t count = count_of(comm.rank, size);
  uint64_t *values, *owners, *host, at = 0;
  ep_route route;
  OK(EP_HOST_SCRATCH(device, host, 2 * count));
  for (uint64_t i = 0; i < count; i++) host[count + i] = owner_of(host[i] = value_of(comm.rank, i));
  OK(EP_UPLOAD(device, values, host, count));
  OK(EP_UPLOAD(device, owners, host + count, count));
  OK(ep_plan_route(&comm, owners, count, &route));
  route.note = (uint64_t)comm.rank + 1;
  OK(EP_SEND(&route, values, 0));
  OK(EP_DOWNLOAD(device, host, values, route.arrived));
  for (int rank = 0; rank < comm.size; rank++) {
    assert_int_equal(route.received[rank], at);
    assert_int_equal(route.notes[rank + 1], (rank + 1) * (rank + 2) / 2);
    for (uint64_t i = 0; i < count_of(rank, size); i++)
      if (owner_of(value_of(rank, i)) == (uint64_t)comm.rank) assert_int_equal(host[at++], value_of(rank, i));
  }
  assert_int_equal(route.arrived, at);
  OK(EP_REPLY(&route, values, 0));
  OK(EP_DOWNLOAD(device, host, values, count));
  for (uint64_t i = 0; i < count; i++) assert_int_equal(host[i], value_of(comm.rank, i));

  OK(EP_SHARE(&comm, values, values, count, &at));
  OK(EP_DOWNLOAD(device, host, values, at));
  for (int rank = 0; rank < comm.size; rank++)
    for (uint64_t i = 0; i < count_of(rank, size); i++) assert_int_equal(*host++, value_of(rank, i));
  clear_scratch();
}

static void check_transport(ep_transport_choice choice) {
  const char *const round_bytes[] = {"1000000", "1001"};
  for (int k = 0; k < 2; k++) {
    ep_error reason;
    setenv("EDGEPACK_ROUND_BYTES", round_bytes[k], 1);
    OK(ep_open_links(&comm, choice, 0, &reason));
    assert_string_equal(reason.message, "");
    for (uint64_t size = 0; size < 1000; size = 9 * size + 1) check_route(size);
    const ep_traffic traffic = ep_traffic_of(&comm);
    assert_int_equal(choice == EP_TRANSPORT_MPI ? traffic.bytes_in_node : traffic.bytes_by_mpi, 0);
    assert_true(traffic.bytes_in_node + traffic.bytes_by_mpi > 0);
    ep_close_links(&comm);
  }
}

static void within_a_node(void **state) {
  (void)state;
  check_transport(EP_TRANSPORT_AUTO);
}

static void by_mpi(void **state) {
  (void)state;
  check_transport(EP_TRANSPORT_MPI);
}

int main(int argc, char **argv) {
  const struct CMUnitTest tests[] = {TEST(within_a_node), TEST(by_mpi)};
  setenv("CMOCKA_TEST_ABORT", "1", 1); // the other ranks would wait for one that went on to the next test
  if (ep_comm_open(&comm, device, &the_error) != EP_OK || comm.size < 3) return 1;
  const int status = run_suite(argc, argv, tests, sizeof tests / sizeof *tests);
  ep_comm_close(&comm);
  return status;
}
