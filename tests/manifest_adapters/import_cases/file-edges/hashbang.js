#!/usr/bin/env node
var afterHashbang = "hashbang";
