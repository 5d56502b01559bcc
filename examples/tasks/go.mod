// This file keeps the tasks' Go files out of architect's own module.
module example.com/tasks

go 1.22
