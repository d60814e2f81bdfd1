order.push("top");
