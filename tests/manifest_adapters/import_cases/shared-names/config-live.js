"use strict";
const CONFIG = "live";
const mode = "live";
