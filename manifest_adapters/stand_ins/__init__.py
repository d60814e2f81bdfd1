"""Scripts that do the job of an API that a browser lacks, and the declarations that say when they ship."""
