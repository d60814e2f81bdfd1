"""The rules of a verdict. Each check is a pure function from traces to findings."""
