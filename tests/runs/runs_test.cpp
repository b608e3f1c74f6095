// The cases share one network, so they share one unit.
#include "runs/fit_cases.hpp"
#include "runs/predictor_cases.hpp"
#include "runs/reader_cases.hpp"
#include "runs/report_cases.hpp"
#include "runs/resume_cases.hpp"
#include "runs/task_cases.hpp"
#include "runs/weight_file_cases.hpp"
