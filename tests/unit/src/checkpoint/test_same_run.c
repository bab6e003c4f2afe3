// Which runs may go on from a checkpoint.
#include "src/checkpoint/same_run.h"
#include "tests/unit/harness.h"

typedef struct {
  uint64_t sizes[3], stamps[3];
  const char *paths[3];
} files;

static const files originals = {{10, 20, 30}, {1, 3, 5}, {"/logs/a", "/logs/b", "/logs/c"}},
                   staged = {{10, 20, 30}, {7, 9, 11}, {"/node/a", "/node/b", "/node/c"}};

static ep_run_record record_of(files *f) {
  return (ep_run_record){
      .rules = 1, .base = 2, .input_count = 3, .sizes = f->sizes, .stamps = f->stamps, .paths = {f->paths, 3}};
}

static uint64_t first_other(files now, uint64_t input, uint64_t offset, bool may_read_pipes) {
  files then = originals;
  const ep_run_record a = record_of(&now), b = record_of(&then);
  return ep_find_other_input(&a, &b, &(ep_resume_point){.input = input, .position.offset = offset}, may_read_pipes);
}

static void a_staged_copy_will_do_once_something_can_be_compared(void **state) {
  (void)state;
  assert_int_equal(first_other(originals, 0, 0, true), 3);
  assert_int_equal(first_other(staged, 0, 0, true), 0);
  assert_int_equal(first_other(staged, 0, 64, true), 3);
}

static void only_an_input_that_was_begun_may_have_another_name(void **state) {
  (void)state;
  files renamed = staged;
  renamed.paths[1] = "/node/other";
  assert_int_equal(first_other(renamed, 1, 0, true), 1);
  assert_int_equal(first_other(renamed, 1, 64, true), 3);
}

static void another_size_is_another_input(void **state) {
  (void)state;
  for (uint64_t k = 0; k < 3; k++) {
    files grown = originals;
    grown.sizes[k]++;
    assert_int_equal(first_other(grown, 1, 64, true), k);
  }
}

static void a_pipe_is_not_used_up_unasked(void **state) {
  (void)state;
  files piped = originals;
  piped.sizes[0] = piped.stamps[0] = 0;
  assert_int_equal(first_other(piped, 1, 0, false), 0);
  assert_int_equal(first_other(piped, 1, 0, true), 3);
}

static void each_difference_of_the_commands_is_named(void **state) {
  (void)state;
  files old = originals, touched = originals;
  touched.stamps[2] += 2;
  const ep_run_record then = record_of(&old);
  ep_run_record now = then;
  assert_true(ep_is_same_run(&now, &then));
  now = record_of(&touched);
  assert_null(ep_find_other_command(&now, &then));
  assert_false(ep_is_same_run(&now, &then));
  now.input_count--;
  assert_string_equal(ep_find_other_command(&now, &then), "the number of inputs has");
  now.base++;
  assert_string_equal(ep_find_other_command(&now, &then), "the snapshot of --from has");
  now.rules++;
  assert_string_equal(ep_find_other_command(&now, &then), "the rules in the options have");
}

SUITE(TEST(a_staged_copy_will_do_once_something_can_be_compared),
      TEST(only_an_input_that_was_begun_may_have_another_name), TEST(another_size_is_another_input),
      TEST(a_pipe_is_not_used_up_unasked), TEST(each_difference_of_the_commands_is_named))
