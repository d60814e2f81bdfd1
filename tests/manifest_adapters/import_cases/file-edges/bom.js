const afterBom = "naïve";
