// For the files that call MPI.
#pragma once

#include <mpi.h>

// Aborts the job, since ranks can't agree on anything once MPI itself has failed.
void ep_check_mpi(int result, const char *call);

#define MPI_CHECKED(call, ...) ep_check_mpi(call(__VA_ARGS__), #call)
#define MPI_COUNTED(comm, call, ...) ((comm)->collectives++, MPI_CHECKED(call, __VA_ARGS__))
