# Times cv.glmnet on the files in a folder, and writes its CPU seconds, intercept and coefficients.
suppressMessages(library(glmnet))
setwd(commandArgs(TRUE)[1])
y <- scan("y", quiet = TRUE)
folds <- scan("folds", quiet = TRUE)
x <- matrix(readBin("x", "double", file.size("x") / 8), nrow = length(y), byrow = TRUE)
grid <- if (file.exists("grid")) scan("grid", quiet = TRUE)
family <- if (all(y %in% 0:1)) "binomial" else "gaussian"
seconds <- Inf
for (attempt in 1:2) {
  cost <- system.time(fit <- cv.glmnet(x, y, family = family, foldid = folds, lambda = grid))
  seconds <- min(seconds, cost[1] + cost[2])
}
write(c(seconds, as.vector(coef(fit, s = "lambda.min"))), "out", ncolumns = 1)
