# Print the seconds that rpart takes to grow a tree and cross-validate its whole sequence.
table <- read.csv(commandArgs(trailingOnly = TRUE)[1])
control <- rpart::rpart.control(
  cp = 0, xval = 10, minsplit = 10, minbucket = 5, maxcompete = 0, maxsurrogate = 0
)
cat(system.time(rpart::rpart(y ~ ., table, control = control))[["elapsed"]])
