"use strict";
var window = self;
var status = { ready: true };
var name = 7;
var history = history || ["empty"];
function open() { return "opened"; }
let length = 3;
const parent = "parent";
const crypto = self.crypto;
var browser = browser || chrome;
var sameGlobal = window === self && typeof browser.runtime.id;
