const lines = `a
b`;

function lineOfError() {
  return /crlf\.js:(\d+)/.exec(new Error().stack)[1];
}
