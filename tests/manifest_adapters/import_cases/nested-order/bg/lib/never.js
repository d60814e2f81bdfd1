order.push("never");
