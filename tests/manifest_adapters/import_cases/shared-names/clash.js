seen.push("clash ran");
let taken = "clash";
