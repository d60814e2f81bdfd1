"""The JSON of each command's reply, as types. The OpenAPI document and the TypeScript client are made from them."""
