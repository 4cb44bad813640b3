"""AFM, PFA and IFA: logistic regressions that one solver fits."""
