var Chart = { draw() {} };
