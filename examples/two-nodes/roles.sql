-- On the coordinator and on every node.  Needs the variable "password".

CREATE ROLE shop_app LOGIN PASSWORD :'password';
CREATE ROLE shop_manager LOGIN PASSWORD :'password';
